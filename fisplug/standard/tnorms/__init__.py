"""The ways to AND a rule's memberships."""
