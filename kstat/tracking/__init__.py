"""The MLflow mirror; the only package that imports mlflow."""
