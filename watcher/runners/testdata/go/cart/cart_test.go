package cart

import (
	"fmt"
	"testing"
)

func TestCart(t *testing.T) {
	t.Run("adds tax", func(t *testing.T) {
		fmt.Println("rate is 20")
		t.Log("about to add")
		if Tax() != 2 {
			t.Errorf("got %d, want 2\n- tax 2\n+ tax 1", Tax())
		}
	})
	t.Run("adds tax (twice)", func(t *testing.T) { t.Log("not shown") })
}

func TestShips(t *testing.T) { t.Skip("no boats") }
