// Package sum is something to break and mend.
package sum

// Of adds the numbers.
func Of(numbers ...int) (total int) {
	for _, number := range numbers {
		total += number
	}
	return total
}
