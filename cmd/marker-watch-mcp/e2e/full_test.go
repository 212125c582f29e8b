package e2e

import "flag"

var full = flag.Bool("full", false, "run the long forms of the soak, kill and ten-agent tests")
