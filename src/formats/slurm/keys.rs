//! The folded keys that Slurm has and no scenario does. Each is spelled out, so that a slip in one is listed as unknown.

/// These have no bearing on which job starts when, or act before a job reaches the log.
pub(super) const INERT: &str = "\
    accountingstoragebackuphost accountingstorageexternalhost accountingstoragehost accountingstorageloc \
    accountingstorageparameters accountingstoragepass accountingstorageport accountingstoragetres \
    accountingstoragetype accountingstorageuser accountingstoreflags accountingstorejobcomment acctgatherenergytype \
    acctgatherfilesystemtype acctgatherinfinibandtype acctgatherinterconnecttype acctgathernodefreq \
    acctgatherprofiletype allowspecresourcesusage authaltparameters authalttypes authtype backupaddr \
    backupcontroller batchstarttimeout bcastexclude bcastparameters boottime cachegroups certgenparameters \
    certgentype certmgrparameters certmgrtype checkpointtype clifilterparameters clifilterplugins \
    communicationparameters controladdr controlmachine corespecplugin cpufreqdef cpufreqgovernors credtype \
    cryptotype dataparserparameters debugflags defaultstoragehost defaultstorageloc defaultstoragepass \
    defaultstorageport defaultstoragetype defaultstorageuser defcpupergpu defmempercpu defmempergpu defmempernode \
    dependencyparameters disablerootjobs eiotimeout enforcepartlimits epilog epilogmsgtime epilogslurmctld \
    epilogtimeout extsensorsfreq extsensorstype fairsharedampeningfactor fastschedule firstjobid frontendname \
    getenvtimeout gpufreqdef grestypes groupupdateforce groupupdatetime hashplugin hashval healthcheckinterval \
    healthchecknodestate healthcheckprogram inactivelimit interactivestepoptions jobacctgatherfrequency \
    jobacctgatherparams jobacctgathertype jobcheckpointdir jobcomphost jobcomploc jobcompparams jobcomppass \
    jobcompport jobcomptype jobcompuser jobcontainertype jobcredentialprivatekey jobcredentialpubliccertificate \
    jobdefaults jobfileappend jobsubmitplugins keepalivetime killonbadexit killwait launchparameters launchtype \
    layouts logtimeformat maildomain mailprog maxarraysize maxbatchrequeue maxdbdmsgs maxjobcount maxjobid \
    maxmempercpu maxmempernode maxnodecount maxstepcount maxtaskspernode mcsparameters memlimitenforce \
    messagetimeout minjobage mpidefault mpiparams msgaggregationparams multipleslurmd nextjobid nodefeaturesplugins \
    plugindir plugstackconfig prepparameters prepplugins privatedata proctracktype prolog prologepilogtimeout \
    prologflags prologslurmctld prologtimeout propagateprioprocess propagateresourcelimits \
    propagateresourcelimitsexcept rebootprogram reconfigflags resumefailprogram resumeprogram resumerate \
    resumetimeout resvepilog resvprolog returntoservice routeplugin sallocdefaultcommand sbcastparameters \
    schedulerauth schedulerport schedulerrootfilter schedulertimeslice scronparameters slurmconf slurmctldaddr \
    slurmctlddebug slurmctldhost slurmctldlogfile slurmctldparameters slurmctldpidfile slurmctldplugstack \
    slurmctldport slurmctldprimaryoffprog slurmctldprimaryonprog slurmctldsyslogdebug slurmctldtimeout slurmddebug \
    slurmdlogfile slurmdparameters slurmdpidfile slurmdplugstack slurmdport slurmdspooldir slurmdsyslogdebug \
    slurmdtimeout slurmduser slurmschedlogfile slurmschedloglevel slurmuser slurmversion srunepilog srunportrange \
    srunprolog statesavelocation suspendexcnodes suspendexcparts suspendexcstates suspendprogram suspendrate \
    suspendtimeout switchparameters switchtype taskepilog taskplugin taskpluginparam taskprolog tcptimeout \
    tlsparameters tlstype tmpfs topologyparam trackwckey treewidth unkillablestepprogram unkillablesteptimeout \
    usepam vsizefactor waittime x11parameters";
/// These have a bearing, unless they are off.
pub(super) const BEARING: &str = "\
    burstbufferparameters burstbuffertype completewait federationparameters licenses licensesused \
    mcsplugin overtimelimit powerparameters powerplugin preemptparameters priorityparameters \
    prioritysitefactorparameters prioritysitefactorplugin priorityusageresetperiod priorityweightassoc \
    priorityweighttres requeueexit requeueexithold resvoverrun suspendtime topologyplugin";
/// For most keys, no limit is the default. For these it is a choice.
pub(super) const BEARING_WITH_NO_LIMIT: &str = "overtimelimit schedinterval";
/// Of `SchedulerParameters`: what makes Slurm itself quicker or safer, and leaves the schedule as it is.
pub(super) const INERT_PARAMETERS: &str = "\
    bfcontinue bfyieldinterval bfyieldrpccnt bfyieldsleep bfmaxtime bfrunningjobreserve maxrpccnt maxscriptsize \
    maxarraytasks maxdependdepth maxschedtime maxsubmitlinesize noholdonprologfail killinvaliddepend enableusertop \
    sallocwaitnodes sbatchwaitnodes noenvcache buildqueuetimeout schedmininterval";
/// What `scontrol` shows of the moment, and what has no bearing on where or when a job starts.
pub(super) const INERT_OF_NODES: &str = "\
    arch boottime bcastaddr capwatts cpualloc cpubind cpuload currentwatts avewatts lowestjoules consumedjoules \
    extsensorsjoules extsensorstemp extsensorswatts freemem allocmem alloctres cfgtres gresdrain gresused \
    lastbusytime mcslabel nodeaddr nodehostname owner port reason comment extra os slurmdstarttime resumeaftertime \
    tmpdisk version activefeatures instanceid instancetype nextstate reservationname restrictedcorespergpu";
/// These shape or turn away what is submitted, which the log has behind it.
pub(super) const INERT_OF_PARTITIONS: &str = "\
    allowaccounts allowgroups allowqos denyaccounts denyqos allocnodes alternate defaulttime defcpupergpu \
    defmempercpu defmempergpu defmempernode disablerootjobs hidden jobdefaults maxmempercpu maxmempernode maxnodes \
    maxtime minnodes rootonly cpubind totalcpus totalnodes tres nodesets nodeindices resumetimeout suspendtime \
    suspendtimeout powerdownonidle";
/// These turn a job away when it is submitted, so no job of the log is over them.
pub(super) const INERT_OF_ACCOUNTING: &str = "\
    maxtres maxtrespernode maxtresmins maxwall maxwallduration maxwalldurationperjob mintres maxsubmit maxsubmitpu \
    maxsubmitpa grpsubmit id lft rgt lineage parentid parid description comment";

/// Whether `key` is one of the words of `list`, where a `*` at the end stands for anything.
pub(super) fn is_among(key: &str, list: &str) -> bool {
    list.split_whitespace().any(|word| word.strip_suffix('*').map_or(key == word, |start| key.starts_with(start)))
}
