"""What one call carries down."""
