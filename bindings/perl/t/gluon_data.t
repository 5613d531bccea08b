use v5.26;
use warnings;
use experimental 'signatures';
use lib 't/lib';

use AI::Moxie qw(mx);
use AI::Moxie::Base;
use AI::Moxie::Gluon        qw(gluon);
use AI::Moxie::Gluon::Utils qw(download);
use Checks;
use Compress::Zlib     qw(compress crc32);
use Digest::SHA        qw(sha1_hex);
use File::Path         qw(make_path);
use File::Temp         qw(tempdir);
use IO::Compress::Gzip qw(gzip);
use IO::Socket::INET;
use POSIX ();

my $folder = tempdir(CLEANUP => 1);
delete local @ENV{qw(MXNET_GLUON_REPO http_proxy HTTP_PROXY all_proxy ALL_PROXY)};
mx->random->seed(1);

sub write_file ($path, $bytes) {
    open my $file, '>:raw', $path or die "$path: $!";
    print {$file} $bytes;
    return close $file;
}

sub idx (@shape) { return pack 'N*', 0x800 + @shape, @shape }

sub png ($width, $height, $level) {
    my @chunks = (
        'IHDR' . pack('N2 C5', $width, $height, 8, 2, 0, 0, 0),
        'IDAT' . compress(("\0" . chr($level) x (3 * $width)) x $height),
        'IEND'
    );
    return join q{}, "\x89PNG\r\n\x1a\n",
        map { pack 'N a* N', length() - 4, $_, crc32($_) } @chunks;
}

sub fields_of ($batch) {
    return [map { $_->aspdl->unpdl } @{$batch}];
}

package Squares {
    use Mouse;
    extends 'AI::Moxie::Gluon::Data::Set';

    sub len { return 3 }
    sub at  { my (undef, $index) = @_; return [PDL->pdl([$index]), $index**2] }
}

subtest 'samplers' => sub {
    my $five  = gluon->data->SequentialSampler(5);
    my $pairs = sub ($last) { return gluon->data->BatchSampler($five, 2, $last) };
    is_deeply([@{$pairs->('keep')}], [[0, 1], [2, 3], [4]]);
    is_deeply([@{$pairs->('discard')}], [[0, 1], [2, 3]]);
    my $rolling = $pairs->('rollover');
    is_deeply(
        [map { ($rolling->len, [@{$rolling}]) } 1, 2],
        [2, [[0, 1], [2, 3]], 3, [[4, 0], [1, 2], [3, 4]]]
    );
    fails_with(sub { $pairs->('pad') }, qr/last_batch.*pad/);
    my @orders = map { mx->random->seed($_); join q{ }, @{gluon->data->RandomSampler(20)} } 1, 1, 2;
    ok($orders[0] eq $orders[1] && $orders[0] ne $orders[2]);
    is_deeply([sort { $a <=> $b } split q{ }, $orders[0]], [0 .. 19]);
};

subtest 'loaders' => sub {
    my $set = gluon->data->ArrayDataset(pdl([[1, 2], [3, 4], [5, 6]]), mx->nd->array([7, 8, 9]));
    my $expected = [[[[1, 2], [3, 4]], [7, 8]], [[[5, 6]], [9]]];
    for my $source (
        $set,
        $set->transform(sub (@fields) {
            @fields;
        }),
        [@{$set}]
        )
    {
        my $loader = gluon->data->DataLoader($source, 2);
        is_deeply([map { fields_of($_) } @{$loader}], $expected);
        for (1, 2) {
            my @batches;
            while (defined(my $batch = <$loader>)) { push @batches, fields_of($batch) }
            is_deeply(\@batches, $expected);
        }
    }
    my $doubled = Squares->new->transform_first(sub ($x) { $x * 2 }, lazy => 0);
    is_deeply(fields_of(gluon->data->DataLoader($doubled, batch_size => 3)->next),
        [[[0], [2], [4]], [0, 1, 4]]);
    my $shuffled = gluon->data->DataLoader($set, batch_size => 3, shuffle => 1)->next;
    close_to($shuffled->[0]->slice('X', 1) / 2 + 6, $shuffled->[1]);
    is(gluon->data->DataLoader($set, 2, batchify_fn => sub ($samples) { scalar @{$samples} })->next,
        2);
    fails_with(sub { $set->at(3) },                            qr/below 3, found 3/);
    fails_with(sub { gluon->data->ArrayDataset([1], [1, 2]) }, qr/one length/);
    fails_with(sub { gluon->data->DataLoader($set) },          qr/batch_size/);
};

my %MNIST = (
    't10k-images-idx3-ubyte' => idx(2, 1, 3) . pack('C*', 1 .. 6),
    't10k-labels-idx1-ubyte' => idx(2) . "\7\3"
);

subtest 'MNIST and CIFAR' => sub {
    write_file("$folder/$_", $MNIST{$_}) for keys %MNIST;
    my $set = gluon->data->vision->MNIST($folder, train => 0);
    is_deeply([$set->len, $set->at(1)->[0]->dtype, $set->at(1)->[1]], [2, 'uint8', 3]);
    is_deeply(fields_of(gluon->data->DataLoader($set, 1)->next), [[[[[1], [2], [3]]]], [7]]);
    $set = gluon->data->vision->FashionMNIST(
        root      => $folder,
        train     => 0,
        transform => sub ($x, $y) { ($x->reshape([-1]), $y + 1) }
    );
    is_deeply(fields_of(gluon->data->DataLoader($set, 2)->next), [[[1, 2, 3], [4, 5, 6]], [8, 4]]);
    fails_with(
        sub { gluon->data->vision->MNIST($folder) },
        qr/train-images-idx3-ubyte[.]gz, found none/
    );
    write_file("$folder/t10k-labels-idx1-ubyte", idx(2) . "\7");
    fails_with(sub { gluon->data->vision->MNIST($folder, 0) }, qr/t10k-labels.*header/);

    my $planes = join q{}, map { chr($_) x 1024 } 1 .. 3;
    write_file("$folder/data_batch_$_.bin", chr($_) . $planes) for 1 .. 5;
    write_file("$folder/test.bin",          "\4\x2a$planes");
    $set = gluon->data->vision->CIFAR10($folder);
    holds($set->label,                     [1 .. 5]);
    holds($set->at(4)->[0]->at(31)->at(0), [1, 2, 3]);
    is_deeply([map { gluon->data->vision->CIFAR100($folder, $_, train => 0)->at(0)->[1] } 0, 1],
        [4, 42]);
};

subtest 'folders and records of images' => sub {
    make_path(map { "$folder/pets/$_" } qw(cat dog));
    write_file("$folder/pets/$_->[0]", png(3, 2, $_->[1]))
        for ['dog/a.png', 9], ['cat/b.PNG', 5], ['cat/notes.txt', 0];
    my $set = gluon->data->vision->ImageFolderDataset("$folder/pets");
    is_deeply(
        [$set->synsets, map { [$_->[0]->shape, $_->[0]->aspdl->at(0, 0, 0), $_->[1]] } @{$set}],
        [[qw(cat dog)], [[2, 3, 3], 5, 0], [[2, 3, 3], 9, 1]]);

    my $records = mx->recordio->MXIndexedRecordIO(
        idx_path => "$folder/pets.idx",
        uri      => "$folder/pets.rec",
        flag     => 'w'
    );
    $records->write_idx($_, mx->recordio->pack([0, $_, $_, 0], png(1, 1, 10 * $_))) for 1, 2;
    $records->close;
    $set = gluon->data->vision->ImageRecordDataset("$folder/pets.rec", flag => 0);
    is_deeply(fields_of(gluon->data->DataLoader($set, 2)->next), [[[[[10]]], [[[20]]]], [1, 2]]);
};

subtest 'transforms' => sub {
    my $transforms = gluon->data->vision->transforms;
    my $image      = mx->nd->array([[[0, 51, 255], [255, 51, 0]]], dtype => 'uint8');
    my $ready =
        $transforms->Compose([$transforms->ToTensor, $transforms->Normalize([0, 0.2, 1], 0.5)]);
    for my $is_compiled (0, 1) {
        $ready->hybridize($is_compiled);
        close_to($ready->($image), [[[0, 2]], [[0, 0]], [[0, -2]]]);
    }
    is($transforms->Cast->($image)->dtype, 'float32');
    my $photo = mx->nd->random->uniform(0, 255, [6, 8, 3])->astype('uint8');
    is_deeply($transforms->Resize(3, keep_ratio => 1)->($photo)->shape, [3, 4, 3]);
    is_deeply($transforms->$_([4, 2])->($photo)->shape, [2, 4, 3], $_)
        for qw(Resize CenterCrop RandomResizedCrop);
    close_to($transforms->CenterCrop(2)->($photo), $photo->slice([2, 3], [3, 4]));
    for my $name (
        qw(FlipLeftRight FlipTopBottom Brightness Contrast Saturation Hue ColorJitter Lighting))
    {
        my $transform = $transforms->${\"Random$name"}($name =~ /Flip/ ? () : 0.4);
        ok(scalar(grep { ($transform->($photo) != $photo)->max->asscalar } 1 .. 10), $name);
    }
};

subtest 'downloads from a server on this machine' => sub {
    my $server = IO::Socket::INET->new(LocalAddr => '127.0.0.1', Listen => 5) or die "listen: $!";
    my $url    = 'http://127.0.0.1:' . $server->sockport;
    my $child  = fork // die "fork: $!";
    if (!$child) {
        alarm 60;
        while (my $client = $server->accept) {
            my ($name) = do { local $/ = "\r\n\r\n"; <$client> }
                =~ m{^GET \S*/(\S+)[.]gz};
            gzip(\($MNIST{$name} // q{}) => \my $body, Minimal => 1);
            printf {$client} "HTTP/1.0 %s\r\nContent-Length: %d\r\n\r\n%s",
                $MNIST{$name} ? '200 OK' : '404 Not Found', length $body, $body;
        }
        POSIX::_exit(0);
    }
    my $name = 't10k-labels-idx1-ubyte';
    gzip(\$MNIST{$name} => \my $packed, Minimal => 1);
    make_path("$folder/got");
    fails_with(sub { download("$url/none.gz", "$folder/got") }, qr/404/);
    fails_with(sub { download("$url/$name.gz", "$folder/got", sha1_hash => sha1_hex('other')) },
        qr/SHA-1/);
    is_deeply([glob "$folder/got/*"], []);
    is(
        gluon->utils->download(
            "$url/$name.gz",
            path      => "$folder/got",
            sha1_hash => sha1_hex($packed)
        ),
        "$folder/got/$name.gz"
    );
    local $ENV{MXNET_GLUON_REPO} = $url;
    holds(gluon->data->vision->MNIST("$folder/fetched", train => 0)->label, [7, 3]);
    kill TERM => $child;
    waitpid $child, 0;
};

done_testing;
