# Reads lines of "ham|spam|test PATH", and prints the Bayes probability of each test mail.
# Only the Bayes rules are loaded, and no network test runs.
use strict;
use warnings;
use Mail::SpamAssassin;

my $home = shift;
my $filter = Mail::SpamAssassin->new({
    local_tests_only => 1,
    dont_copy_prefs  => 1,
    userstate_dir    => $home,
    config_text      => <<"CONFIG",
loadplugin Mail::SpamAssassin::Plugin::Check
loadplugin Mail::SpamAssassin::Plugin::Bayes
bayes_path $home/bayes
bayes_auto_learn 0
bayes_auto_expire 0
body BAYES_99 eval:check_bayes('0.99', '1.00')
CONFIG
});
$filter->init(0);
$filter->init_learner({caller_will_untie => 1});

my $learning = 1;
while (my $line = <STDIN>) {
    chomp $line;
    my ($kind, $path) = split / /, $line, 2;
    open my $file, '<:raw', $path or die "$path: $!";
    my $mail = $filter->parse(do { local $/; <$file> });
    if ($kind eq 'test') {
        $filter->finish_learner() if $learning;
        $learning = 0;
        my $status = $filter->check($mail);
        print $status->{bayes_score} // 0.5, "\n";
        $status->finish();
    } else {
        $filter->learn($mail, undef, $kind eq 'spam', 0)->finish();
    }
    $mail->finish();
}
