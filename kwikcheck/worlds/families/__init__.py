"""Families of learning problems. Every world meets its family's assumptions by construction."""
