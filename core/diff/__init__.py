"""Two commits or two environments compared, with no cluster. It blocks."""
