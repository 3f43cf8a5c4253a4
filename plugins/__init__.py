"""What MLflow loads through entry points, installed as kstat_mlflow."""
