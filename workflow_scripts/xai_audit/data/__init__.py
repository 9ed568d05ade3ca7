"""Readers of users' files, and the splits made from them."""
