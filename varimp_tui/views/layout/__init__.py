"""What every view is made of: lines, tables, numbers and colours."""
