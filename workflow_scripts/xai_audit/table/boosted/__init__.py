"""XGBoost models, and the shortcuts that their structure allows."""
