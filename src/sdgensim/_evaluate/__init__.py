"""Scoring vectors on word pairs and on analogies."""
