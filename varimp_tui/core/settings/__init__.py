"""Every setting, declared once: its flag, form field, TOML key, validation and docs row derive from here."""
