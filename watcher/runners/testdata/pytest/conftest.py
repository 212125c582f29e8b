def pytest_terminal_summary(terminalreporter):
    terminalreporter.write_line("own reporter")
