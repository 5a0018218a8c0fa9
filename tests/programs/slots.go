// SPDX-License-Identifier: GPL-2.0-or-later

// A closure holds a slice with a slot for each goroutine, and keeps it on its stack across calls.
package main

import (
	"sync"
	"sync/atomic"
	"time"
)

//go:noinline
func weight(i int) int64 {
	return int64(i & 3)
}

func main() {
	slots := make([]atomic.Int64, 8)
	end := time.Now().Add(500 * time.Millisecond)
	var group sync.WaitGroup
	for number := 0; number < 2; number++ {
		group.Add(1)
		go func(number int) {
			defer group.Done()
			for time.Now().Before(end) {
				for i := 0; i < 100000; i++ {
					slots[number].Add(weight(i))
				}
			}
		}(number)
	}
	group.Wait()
}
