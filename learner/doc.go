// Package learner is online convex optimisation as a library. At its heart is
// projected gradient descent,
//
//	x ← Π(x − η·g)
//
// A key plays the point x, is told the gradient g of its loss there, steps against
// it by η, and is projected back into its feasible set by Π. That line is in
// rule/descent.go. Package rule chooses η and has the other ways to move x, package
// set has each Π, and package loss turns features and a label into g.
//
// A [Model] says what is to be learnt: the coordinates, the set, the loss and the
// rule. A [Learner] is one key of a model. It takes [Feedback] about its point and
// moves to the next, and it keeps its regret beside the bound that its rule proves.
//
// One event goes through these files:
//
//  1. proposal.go copies the key, so that a refused event changes nothing.
//  2. step.go has the order of all that follows.
//  3. feedback_check.go checks the event's numbers, and dense.go or sparse.go puts
//     its vector in the order of the key's coordinates.
//  4. gradient.go takes the gradient, and regret.go adds it to the regret's sums.
//  5. The rule moves the point, the set projects it, and maxmove.go limits the move.
//  6. proposal.go commits the copy, and status.go counts the loss.
//
// Under the rules that learn from the outcome of one option, outcome.go takes the
// place of steps 3 and 4, and decide.go draws an option from the point.
//
// The package has no I/O, clock or global randomness, so the same events give
// the same bits, however often a learner is stored and restored between them
// (codec.go).
//
// A Model is safe for concurrent use. A Learner is not, nor is the [Scratch] that
// its methods work in. Pass nil for that, or for speed give each goroutine one
// Scratch for all of its learners.
package learner
