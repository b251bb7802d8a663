"""Classifiers, their splits and their scores. Knows neither graphs nor brains.

A classifier of feature tables is one module with a function `(balance, seed) -> estimator`, registered in
`config.catalogue.MODELS`. The estimator follows scikit-learn: `fit`, `predict_proba` and `classes_`. It is given raw
features, with NaN for what is undefined; `pipelines.pipeline` adds imputing, scaling and oversampling. If its `fit` has
a parameter `subjects`, it is told each row's subject. If it, or its pipeline's last step, has `feature_importances_`,
those are reported as impurity importances.
"""
