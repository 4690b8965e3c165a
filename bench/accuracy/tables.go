package main

import (
	"fmt"
	"math"
	"slices"
)

// ratios gathers ogd's error over another's, for a geometric mean.
type ratios struct{ logSum, count float64 }

func (r *ratios) add(ours, theirs float64) float64 {
	r.logSum, r.count = r.logSum+math.Log(ours/theirs), r.count+1
	return ours / theirs
}

func (r *ratios) mean() float64 { return math.Exp(r.logSum / r.count) }

// anchorTable prints ogd's error on each job beside that of the best anchor.
func (b bench) anchorTable() error {
	fmt.Print("| Group | Task | Best anchor | Its error | ogd | Ratio |\n|---|---|---|--:|--:|--:|\n")
	var group ratios
	all := jobs()
	for i, j := range all {
		rows, err := j.interleaved(b.data)
		if err != nil {
			return err
		}
		if len(rows) >= 5*j.delay {
			losses, err := b.replay(j.task, rows, fmt.Sprint("--delay=", j.delay))
			if err != nil {
				return err
			}
			ours, best, name := j.mean(losses), math.Inf(1), ""
			for _, a := range anchors() {
				if theirs := j.mean(a.losses(j, rows)); theirs < best {
					best, name = theirs, a.name
				}
			}
			fmt.Printf("| %s | %s | %s | %.4g | %.4g | %.2f |\n", j.group, j.task, name, best, ours, group.add(ours, best))
		}
		if i+1 == len(all) || all[i+1].group != j.group {
			fmt.Printf("| **%s** | **Geometric mean** | | | | **%.3f** |\n", j.group, group.mean())
			group = ratios{}
		}
	}
	return nil
}

// sharedTable prints the error of keys that share a model, beside that of keys that
// learn apart and that of one model for them all.
func (b bench) sharedTable() error {
	fmt.Print("| Task | Apart | One model | Shared | Ratio to the better |\n|---|--:|--:|--:|--:|\n")
	var all ratios
	for _, t := range smallKeys {
		rows, err := t.interleaved(b.data)
		if err != nil {
			return err
		}
		keyless := slices.Clone(rows)
		for i := range keyless {
			keyless[i].Key = ""
		}
		var errs [3]float64
		for i, input := range []series{rows, keyless, rows} {
			losses, err := b.replay(t, input, fmt.Sprint("--shared=", i == 2))
			if err != nil {
				return err
			}
			errs[i] = job{task: t}.mean(losses)
		}
		fmt.Printf("| %s | %.4g | %.4g | %.4g | %.2f |\n", t, errs[0], errs[1], errs[2], all.add(errs[2], min(errs[0], errs[1])))
	}
	fmt.Printf("| **Geometric mean** | | | | **%.3f** |\n", all.mean())
	return nil
}

// peerTable prints ogd's error on each task beside a peer's.
func (b bench) peerTable(peerName string, tasks []task, peer func(task, []series) (float64, error)) error {
	fmt.Printf("| Task | Measure | %s | ogd | Ratio |\n|---|---|--:|--:|--:|\n", peerName)
	var total ratios
	for _, t := range tasks {
		all, err := t.load(b.data)
		if err != nil {
			return err
		}
		ours, err := t.score(all, func(t task, rows series) ([]float64, error) { return b.replay(t, rows) })
		if err != nil {
			return err
		}
		theirs, err := peer(t, all)
		if err != nil {
			return err
		}
		fmt.Printf("| %s | %s | %.4g | %.4g | %.2f |\n", t, t.measure(), theirs, ours, total.add(ours, theirs))
	}
	fmt.Printf("| **Geometric mean** | | | | **%.3f** |\n", total.mean())
	return nil
}
