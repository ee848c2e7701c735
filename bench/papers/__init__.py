"""The experiments of both papers, and the page that sets their figures beside ours."""
