"""The sandbox's node: it writes the status that kubelets and cloud controllers would."""
