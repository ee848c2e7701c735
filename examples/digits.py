"""Learns the digits 0 to 4, and then 5 to 9 without seeing the first five again."""

from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

from keepfit import KeepfitClassifier

X, X_test, y, y_test = train_test_split(*load_digits(return_X_y=True), random_state=0)
model = KeepfitClassifier()

for name, batch in ("0 to 4", y < 5), ("5 to 9", y >= 5):
    model.partial_fit(X[batch], y[batch])
    right = model.predict(X_test) == y_test
    low, high = right[y_test < 5].mean(), right[y_test >= 5].mean()
    print(f"After learning {name}: {low:.1%} right on 0 to 4, and {high:.1%} on 5 to 9")
