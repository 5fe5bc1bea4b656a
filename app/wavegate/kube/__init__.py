"""The one API client: requests, paging, and watching or polling."""
