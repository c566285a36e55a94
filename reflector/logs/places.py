from reflector.logs.discovery import all_logs, named_logs, parse_since

__all__ = ["all_logs", "named_logs", "parse_since"]
