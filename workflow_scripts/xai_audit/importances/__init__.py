"""Studies of importances that another tool computed."""
