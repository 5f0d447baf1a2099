"""Views: ways to lay a panel out, or to set it moving."""
