"""The OpenUSD writer and its read-back."""
