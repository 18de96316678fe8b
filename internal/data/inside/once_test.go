package inside

import (
	"context"
	"testing"
)

func TestTheMarkOfOncePassesDownAndNotUp(t *testing.T) {
	derived, cancel := context.WithCancel(Once(t.Context()))
	defer cancel()
	if !IsOnce(derived) || IsOnce(t.Context()) {
		t.Errorf("a derived context is marked: %v; the parent: %v", IsOnce(derived), IsOnce(t.Context()))
	}
}
