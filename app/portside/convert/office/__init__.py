"""The zipped formats to Markdown: Office, OpenDocument and EPUB."""
