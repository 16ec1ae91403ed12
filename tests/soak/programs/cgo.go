// Calls malloc from many goroutines, and starts a child.
package main

// #include <stdlib.h>
// static int churn(int size) { void *volatile block = malloc(size); free(block); return size; }
import "C"

import (
	"fmt"
	"os/exec"
)

func main() {
	sums := make(chan int)
	for worker := 0; worker < 64; worker++ {
		go func() {
			sum := 0
			for size := 1; size <= 2000; size++ {
				sum += int(C.churn(C.int(size)))
			}
			sums <- sum
		}()
	}
	total := 0
	for worker := 0; worker < 64; worker++ {
		total += <-sums
	}
	output, _ := exec.Command("echo", "child").Output()
	fmt.Println(total, string(output))
}
