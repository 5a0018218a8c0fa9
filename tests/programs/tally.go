// SPDX-License-Identifier: GPL-2.0-or-later

// Two goroutines count into one struct on the heap.
package main

import (
	"sync"
	"sync/atomic"
	"time"
)

type tally struct {
	accepted atomic.Int64
	rejected atomic.Int64
	_        [48]byte
}

//go:noinline
func accept(votes *tally) {
	for i := 0; i < 100000; i++ {
		votes.accepted.Add(1)
	}
}

//go:noinline
func reject(votes *tally) {
	for i := 0; i < 100000; i++ {
		votes.rejected.Add(1)
	}
}

func main() {
	votes := new(tally)
	end := time.Now().Add(500 * time.Millisecond)
	var group sync.WaitGroup
	for _, count := range []func(*tally){accept, reject} {
		group.Add(1)
		go func(count func(*tally)) {
			defer group.Done()
			for time.Now().Before(end) {
				count(votes)
			}
		}(count)
	}
	group.Wait()
}
