SECRET_KEY = "sample"
TEST_RUNNER = "runner.Runner"
