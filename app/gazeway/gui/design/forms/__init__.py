"""The forms that edit a draft."""
