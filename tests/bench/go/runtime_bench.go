// The rows of harness.hpp, on goroutines.
package main

import (
	"fmt"
	"os"
	"runtime"
	"strconv"
	"sync"
	"time"
)

const (
	operations = 128_000
	yielders   = 64
	batch      = 1000
)

func runTogether(count int, body func(int)) {
	var group sync.WaitGroup
	group.Add(count)
	for index := 0; index < count; index++ {
		go func(index int) {
			body(index)
			group.Done()
		}(index)
	}
	group.Wait()
}

func handOff() {
	changed := sync.NewCond(&sync.Mutex{})
	turn := 0
	runTogether(2, func(player int) {
		for count := 0; count < operations/2; count++ {
			changed.L.Lock()
			for turn != player {
				changed.Wait()
			}
			turn = 1 - player
			changed.Signal()
			changed.L.Unlock()
		}
	})
}

func spawnInGroupsOf(size int) {
	var group sync.WaitGroup
	done := func() { group.Done() }
	for count := 0; count < operations/size; count++ {
		group.Add(size)
		for index := 0; index < size; index++ {
			go done()
		}
		group.Wait()
	}
}

func main() {
	rows := map[string]func(){
		"yield": func() {
			runTogether(yielders, func(int) {
				for count := 0; count < operations/yielders; count++ {
					runtime.Gosched()
				}
			})
		},
		"serial":  func() { spawnInGroupsOf(1) },
		"batch":   func() { spawnInGroupsOf(batch) },
		"handoff": handOff,
	}
	carriers, err := strconv.Atoi(os.Args[2])
	if err != nil {
		panic(err)
	}
	runtime.GOMAXPROCS(carriers)
	for sample := -2; sample < 5; sample++ {
		start := time.Now()
		rows[os.Args[1]]()
		if sample >= 0 {
			fmt.Printf("%.1f\n", float64(time.Since(start))/operations)
		}
	}
}
