package representer

var Snapshot, Restore = (*Model).snapshot, restore
