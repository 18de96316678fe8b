package gp

var Snapshot, Restore = (*Posterior).snapshot, restore
