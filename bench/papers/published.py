"""The figures as the two papers print them."""

# Bullinaria 2009, Tables 1 to 4: % right on each batch from its own stage on, then on the test set.
STAGES: dict[str, list[list[float]]] = {
    "backprop": [
        [100.00, 95.51, 93.88, 92.85, 91.59, 89.98],
        [100.00, 94.66, 93.08, 91.78, 90.01],
        [100.00, 93.87, 91.87, 90.08],
        [100.00, 92.69, 90.44],
        [99.94, 91.08],
        [99.59],
        [88.09, 89.56, 89.43, 88.97, 87.95, 86.39],
    ],
    "learnpp": [
        [94, 94, 94, 93, 93, 93],
        [93.5, 94, 94, 94, 93],
        [95, 94, 94, 94],
        [93.5, 94, 94],
        [95, 95],
        [95],
        [82.0, 84.7, 89.7, 91.7, 92.2, 92.7],
    ],
    "evolved": [
        [100.00, 98.96, 98.53, 98.34, 98.26, 98.28],
        [100.00, 99.01, 98.48, 98.29, 98.22],
        [100.00, 99.07, 98.55, 98.37],
        [100.00, 99.11, 98.61],
        [100.00, 99.10],
        [100.00],
        [91.49, 92.97, 93.63, 94.11, 94.42, 94.68],
    ],
    "evolved-dual": [
        [100.00, 99.17, 98.96, 98.87, 98.83, 98.83],
        [99.99, 99.28, 98.99, 98.85, 98.80],
        [99.94, 99.30, 99.02, 98.89],
        [99.84, 99.29, 99.00],
        [99.74, 99.23],
        [99.65],
        [91.62, 93.47, 94.21, 94.60, 94.87, 95.07],
    ],
}

# Table 5.
VARYING = {
    "backprop": [48.47, 75.49, 79.87, 77.07],
    "learnpp": [46.6, 68.9, 82.0, 87.0],
    "evolved": [48.59, 76.39, 84.78, 87.41],
    "evolved-dual": [47.34, 80.13, 87.32, 93.84],
}

# One figure for a task and a system: the 2009 ceilings, and bike and Tables 1 and 2 of 2023.
SINGLE: dict[str, dict[str, float]] = {
    "200": {"evolved": 91.55},
    "1200": {"evolved": 96.21},
    "bike": {"mann": 56, "xgboost": 62, "network": 67},
    "ct-slices": {"mann": 5.34, "xgboost": 6.67, "network": 8.49},
    "song-year": {"mann": 8.57, "xgboost": 9.38, "network": 12.73},
    "heart": {"mann": 0.90, "xgboost": 0.85, "ANT": 0.88},
    "rain": {"mann": 0.89, "xgboost": 0.87, "ANT": 0.89},
    "higgs": {"mann": 0.85, "xgboost": 0.83, "ANT": 0.82},
}

# Mohr et al. 2023, Table 3: the row, our system and its stage, and the RMSE on 2011 and 2012.
YEARS = [
    ("MANN, frozen", "mann", "frozen", 57, 128),
    ("MANN, retrained", "mann-retrain", "updated", 57, 106),
    ("MANN, all steps", "mann", "updated", 57, 79),
    ("XGBoost, frozen", "xgboost", "frozen", 58, 130),
    ("network, frozen", "network", "frozen", 69, 155),
    ("network, retrained", "network", "updated", 69, 92),
]
