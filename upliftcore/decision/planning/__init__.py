"""Sizing the next test."""
