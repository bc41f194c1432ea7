"""What a write needs before it may run: answers, signatures, and no freeze."""
