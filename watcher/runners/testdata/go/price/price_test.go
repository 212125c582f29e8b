package price

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestRounds(t *testing.T) {
	fmt.Println("not shown")
	if Round(1.6) != 2 {
		t.Fail()
	}
}

func TestIsPlain(t *testing.T) {
	if strings.Contains(fmt.Sprint(os.Environ()), "marker-watch-tests-") {
		t.Fail()
	}
}
