package bloom_test

import (
	"context"
	"fmt"
	"log"

	"github.com/seawall/seawall/bloom"
)

func Example() {
	names, err := bloom.New[string](bloom.Options{FalsePositives: 1e-6})
	if err != nil {
		log.Fatal(err)
	}
	names.Add("ann")
	fmt.Println(names.MayContain("ann"), names.MayContain("bo"))
	// Output: true false
}

func ExampleFilter_Rebuild() {
	ids, err := bloom.New[int](bloom.Options{FalsePositives: 1e-6})
	if err != nil {
		log.Fatal(err)
	}
	table := []int{1, 2, 3}
	scan := func(yield func(int, error) bool) {
		for _, id := range table {
			if !yield(id, nil) {
				return
			}
		}
	}
	if err := ids.Rebuild(context.Background(), scan); err != nil {
		log.Fatal(err)
	}
	fmt.Println("before the delete:", ids.MayContain(3))

	table = table[:2]
	if err := ids.Rebuild(context.Background(), scan); err != nil {
		log.Fatal(err)
	}
	fmt.Println("after:", ids.MayContain(3))
	// Output:
	// before the delete: true
	// after: false
}
