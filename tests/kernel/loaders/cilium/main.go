// Loads an object with cilium/ebpf, and prints the error as people do.
package main

import (
	"errors"
	"fmt"
	"log"
	"log/slog"
	"os"

	"github.com/cilium/ebpf"
)

func main() {
	style := os.Args[1]
	_, err := ebpf.LoadCollection(os.Args[2])
	if err == nil {
		return
	}
	whole := err
	var refusal *ebpf.VerifierError
	if errors.As(err, &refusal) {
		whole = refusal
	}
	switch style {
	case "short":
		log.Printf("loading objects: %v", err)
	case "whole":
		log.Printf("loading objects: %+v", whole)
	case "tail":
		fmt.Printf("%-6v\n", whole)
	case "json":
		slog.New(slog.NewJSONHandler(os.Stdout, nil)).Error("cannot load", "log", fmt.Sprintf("%+v", whole))
	case "logfmt":
		slog.New(slog.NewTextHandler(os.Stdout, nil)).Error("cannot load", "log", fmt.Sprintf("%+v", whole))
	}
	os.Exit(1)
}
