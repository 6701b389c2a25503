"""Nearest neighbours and deformation."""
