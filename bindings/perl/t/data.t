use v5.26;
use warnings;
use experimental 'signatures';
use lib 't/lib';

use AI::Moxie qw(mx);
use AI::Moxie::Base;
use AI::Moxie::TestUtils qw(mlp2 same);
use Checks;
use Compress::Zlib qw(compress crc32);
use File::Temp     qw(tempdir);

my $folder = tempdir(CLEANUP => 1);

sub saved ($name, $bytes) {
    open my $file, '>:raw', "$folder/$name" or BAIL_OUT($!);
    print {$file} $bytes;
    close $file or BAIL_OUT($!);
    return "$folder/$name";
}

sub firsts ($batches) {
    return [map { $_->data->[0]->aspdl->flat->unpdl } @{$batches}];
}

# 4 wide and 2 high, with the bytes 0 to 23.
sub png {
    my @chunks = (
        'IHDR' . pack('NNC5', 4, 2, 8, 2, 0, 0, 0),
        'IDAT' . compress(pack 'C*', 0, 0 .. 11, 0, 12 .. 23),
        'IEND'
    );
    return "\x89PNG\r\n\x1a\n" . join q{},
        map { pack 'N a* N', length($_) - 4, $_, crc32($_) } @chunks;
}

subtest 'NDArrayIter' => sub {
    my $rows = mx->io->NDArrayIter(data => pdl(1 .. 5), label => [5, 4, 3, 2, 1], batch_size => 2);
    is_deeply(
        [map { "$_" } @{$rows->provide_data}, @{$rows->provide_label}],
        ['DataDesc[data,2,float32,NCHW]',     'DataDesc[softmax_label,2,float32,NCHW]']
    );
    is_deeply(firsts($rows), [[1, 2], [3, 4], [5, 1]]);
    $rows->reset;
    my @pads;
    while (my $batch = <$rows>) { push @pads, $batch->pad }
    is("@pads", '0 0 1');
    is_deeply(
        firsts(mx->io->NDArrayIter(pdl(1 .. 5), batch_size => 2, last_batch_handle => 'discard')),
        [[1, 2], [3, 4]]);
    $rows->reset;
    is_deeply(firsts(mx->io->ResizeIter($rows, 4))->[3], [1, 2]);
    is_deeply([map { $_->name } @{mx->io->NDArrayIter(data => [pdl([1]), pdl([2])])->provide_data}],
        [qw(_0_data _1_data)]);
    is(mx->io->NDArrayIter(data => [[x => pdl([1])]])->provide_data->[0]->name, 'x');
    my $order =
        firsts(mx->io->NDArrayIter(data => pdl(1 .. 20), batch_size => 20, shuffle => 1))->[0];
    isnt("@{$order}", "@{[1 .. 20]}");
    is_deeply([sort { $a <=> $b } @{$order}], [1 .. 20]);
    fails_with(sub { mx->io->NDArrayIter(data => pdl(1, 2), label => pdl(1, 2, 3)) }, '3');
    fails_with(sub { mx->io->NDArrayIter(data => pdl(1, 2), batchsize => 1) }, 'batchsize');
};

subtest 'CSVIter' => sub {
    my $rows = mx->io->CSVIter({
        data_csv   => saved('a.csv', "1,2\n3,4\n5,6\n7,8\n"),
        data_shape => [2],
        batch_size => 2,
        data_name  => 'x'
    });
    is_deeply([@{$rows->provide_data->[0]}], ['x', [2, 2]]);
    is_deeply(firsts($rows), [[1, 2, 3, 4], [5, 6, 7, 8]]);
    fails_with(
        sub {
            mx->io->CSVIter(data_csv => saved('b.csv', "1,\n"), data_shape => [2], batch_size => 1);
        },
        'b.csv'
    );
};

subtest 'records' => sub {
    my $writer = mx->recordio->MXRecordIO("$folder/a.rec", 'w');
    $writer->write($_) for 'one', q{}, "t\0\xffo";
    undef $writer;
    my $reader = mx->recordio->MXRecordIO("$folder/a.rec", 'r');
    is_deeply([map { $reader->read } 1 .. 4], ['one', q{}, "t\0\xffo", undef]);
    $reader->close;
    fails_with(sub { $reader->read }, 'is closed');

    $writer = mx->recordio->MXIndexedRecordIO("$folder/b.idx", "$folder/b.rec", 'w');
    $writer->write_idx($_, mx->recordio->pack([0, $_, $_, 0], png)) for 7, 3;
    $writer->close;
    $reader = mx->recordio->MXIndexedRecordIO("$folder/b.idx", "$folder/b.rec", 'r');
    is_deeply($reader->keys, [7, 3]);
    my ($header, $bytes) = mx->recordio->unpack($reader->read_idx(3));
    is_deeply([$header->label, $header->id, $bytes], [3, 3, png]);
    ($header) = mx->recordio->unpack(mx->recordio->pack([0, [1, 2], 0, 0], 'x'));
    ok(same($header->label, pdl(1, 2)));
    fails_with(sub { $reader->read_idx(4) },      'no key 4');
    fails_with(sub { mx->recordio->unpack('x') }, 'header of 24');
};

subtest 'images' => sub {
    my $image = mx->image->imdecode(png);
    ok(same($image, PDL->sequence(3, 4, 2)));
    holds(mx->img->imread(saved('a.png', png), to_rgb => 0)->at(0)->at(0), [2, 1, 0]);
    is_deeply(mx->image->resize_short($image, 4)->shape, [4, 8, 3]);
    my ($middle, $box) = mx->image->center_crop($image, [2, 2]);
    is_deeply($box, [1, 0, 2, 2]);
    holds($middle->at(0), [[3, 4, 5], [6, 7, 8]]);
    is_deeply((mx->image->random_crop($image, [3, 3]))[0]->shape, [3, 3, 3]);
    holds(mx->image->color_normalize($middle, pdl(4, 4, 4), 2)->at(0)->at(0), [-0.5, 0, 0.5]);
    my $batch = mx->image->ImageIter(
        batch_size  => 2,
        data_shape  => [3, 2, 4],
        path_imgrec => "$folder/b.rec",
        aug_list    => mx->image->CreateAugmenter(data_shape => [3, 2, 4], mean => pdl(1, 0, 0))
    )->next;
    holds($batch->label->[0], [7, 3]);
    holds($batch->data->[0]->at(0)->at(0)->at(0), [-1, 2, 5, 8]);
    fails_with(sub { mx->image->imdecode('no picture') }, 'MXNetError|ValueError');
};

subtest 'metrics' => sub {
    my ($labels, $outputs) = map { [mx->nd->array($_)] } [0, 1, 1],
        [[0.25, 0.75], [0, 1], [0.5 - 0.125, 0.625]];
    my $entropy = -(log(0.25) + log 0.625) / 3;
    my @cases   = (
        [mx->metric->Accuracy,                   accuracy         => 2 / 3],
        [mx->metric->TopKAccuracy(top_k => 2),   top_k_accuracy_2 => 1],
        [AI::Moxie::F1->new(average => 'micro'), f1               => 0.8],
        [mx->metric->create('ce'),               'cross-entropy'  => $entropy],
        [mx->metric->Perplexity(0),              Perplexity       => exp(-log(0.625) / 2)],
        [mx->metric->Loss(name => 'mean'),       mean             => 0.5],
        [mx->metric->CustomMetric(sub { ($_[0]->sum, $_[1]->nelem) }), custom => 2 / 6],
    );
    my $all = mx->metric->CompositeEvalMetric;
    $all->add($_->[0]) for @cases;
    $all->update($labels, $outputs);
    close_to($all->get_name_value->{$_->[1]}, $_->[2], $_->[1]) for @cases;
    $all->reset;
    is(($all->get_metric(0)->get)[1], 'NaN');
};

subtest 'stores' => sub {
    my $store = mx->kv->create('local');
    my @out   = map { mx->nd->zeros([1]) } 1, 2;
    $store->init([3, 'b'], [map { mx->nd->ones([1]) } 1, 2]);
    $store->push(3, [map { mx->nd->ones([1], ctx => mx->cpu($_)) } 0 .. 3]);
    $store->_set_updater(sub { $_[2] += $_[1] * 2 });
    $store->push('b', mx->nd->ones([1]), priority => 1);
    $store->pull([3, 'b'], out => \@out);
    is_deeply([map { $_->asscalar } @out], [4, 3]);
    is_deeply([$store->type, $store->rank, $store->num_workers], ['local', 0, 1]);
    fails_with(sub { $store->pull('c', out => $out[0]) }, 'c');
};

subtest 'pictures and tables' => sub {
    my $graph =
        mx->viz->plot_network(mlp2, shape => {data => [1, 5]}, node_attrs => {shape => 'oval'})
        ->graph;
    like($graph->as_dot, qr/^digraph.*oval.*fc2/s);
    local $ENV{PATH} = $folder;
    fails_with(sub { $graph->as_png }, 'cannot run');
    chmod 0755, saved('dot', qq{#!/bin/sh\nread -r word rest <"\$2"\necho "\$1 \$word"\n});
    is($graph->as_png("$folder/graph.png"), "-Tpng digraph\n");
    is(-s "$folder/graph.png",              14);

    open my $capture, '>', \my $table or BAIL_OUT($!);
    { local *STDOUT = $capture; mx->viz->print_summary(mlp2, {data => [1, 5]}) }
    close $capture;
    like($table, qr/fc1.*6,?000/);
    ok(!mx->runtime->Features->is_enabled('cuda'));
};

done_testing;
