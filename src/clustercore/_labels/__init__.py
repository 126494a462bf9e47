"""Scores that compare two labelings."""
