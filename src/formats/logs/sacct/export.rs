//! The command that exports a log with all that a replay can use.

const EXPORT: &str = "sacct --allusers --allocations --parsable2 --starttime=now-30days --endtime=now \
                      --format=JobID,User,Partition,Submit,Eligible,Start,End,Elapsed,Timelimit,State,NNodes,NCPUS,\
                      ReqMem,AllocTRES,Priority,NodeList";

pub(in crate::formats::logs) fn export_again() -> String {
    format!("export the log again:\n  {EXPORT} > jobs.txt")
}
