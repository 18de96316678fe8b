package gp

var Snapshot, Restore = (*Posterior).snapshot, restore

var GroupsBytes = (*Groups).bytes
