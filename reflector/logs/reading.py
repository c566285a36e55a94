from reflector.logs.files_read import files_read, without_line_numbers

__all__ = ["files_read", "without_line_numbers"]
