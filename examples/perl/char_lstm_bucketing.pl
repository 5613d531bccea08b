#!/usr/bin/env perl
# Usage: char_lstm_bucketing.pl TEXT_FILE [EPOCHS [START]]
# Learns to predict the next character of each line, in buckets of similar lengths. Then it
# continues START, and leaves the checkpoint char-lstm in the working folder.
use v5.26;
use warnings;
use open qw(:std :encoding(UTF-8));

use AI::Moxie qw(mx);

my ($path, $epochs, $start) = @ARGV;
die "usage: $0 TEXT_FILE [EPOCHS [START]]\n" if !defined $path;
my ($batch_size, $units, $padding, $longest) = (16, 64, 0, 80);
$epochs //= 20;
mx->random->seed(1);

open my $file, '<', $path or die "$path: $!\n";
my @lines = map { [split //] } grep { /\S/ } <$file>;
close $file;
my ($sentences, $vocabulary) =
    mx->rnn->encode_sentences(\@lines, invalid_label => $padding, invalid_key => q{});
my %characters = reverse %{$vocabulary};
my $batches    = mx->rnn->BucketSentenceIter(
    $sentences, $batch_size,
    buckets       => [10, 20, 40, $longest],
    invalid_label => $padding
);

my $stack = mx->rnn->SequentialRNNCell;
$stack->add(mx->rnn->LSTMCell($units, prefix => "lstm_l${_}_")) for 0, 1;

# A row of scores for each place of each line.
sub scores {
    my ($length) = @_;
    my $classes  = keys %characters;
    my $embedded = mx->sym->Embedding(
        mx->sym->var('data'),
        input_dim  => $classes,
        output_dim => 16,
        name       => 'embed'
    );
    my ($outputs) = $stack->unroll($length, inputs => $embedded, merge_outputs => 1);
    return $outputs->reshape(shape => [-1, $units])
        ->FullyConnected(num_hidden => $classes, name => 'pred');
}

my $model = mx->mod->BucketingModule(
    default_bucket_key => $batches->default_bucket_key,
    sym_gen            => sub {
        my ($length) = @_;
        my $labels   = mx->sym->var('softmax_label')->reshape(shape => [-1]);
        my $symbol   = scores($length)->SoftmaxOutput(
            label        => $labels,
            use_ignore   => 1,
            ignore_label => $padding,
            name         => 'softmax'
        );
        return ($symbol, ['data'], ['softmax_label']);
    },
);
$model->fit(
    $batches,
    num_epoch          => $epochs,
    eval_metric        => mx->metric->Perplexity($padding),
    optimizer          => 'adam',
    optimizer_params   => {learning_rate => 0.01},
    initializer        => mx->init->Xavier,
    epoch_end_callback => mx->rnn->do_rnn_checkpoint($stack, 'char-lstm', $epochs),
);
printf "perplexity %.3f\n", values %{$model->score($batches, mx->metric->Perplexity($padding))};

my (undef, $weights) = mx->rnn->load_rnn_checkpoint($stack, 'char-lstm', $epochs);
my @text = map { $vocabulary->{$_} // die "the text has no '$_'\n" } split //,
    $start // $lines[0][0];
while (@text < $longest && $characters{$text[-1]} ne "\n") {
    my $executor = scores(scalar @text)
        ->bind(ctx => mx->cpu, args => {%{$weights}, data => mx->nd->array([\@text])});
    push @text, $executor->forward->[0]->at(-1)->argmax(axis => 0)->asscalar;
}
say join(q{}, @characters{@text}) =~ s/\n\z//r;
