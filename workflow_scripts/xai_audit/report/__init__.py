"""What people read: CSV tables, figures and the page."""
