package AI::Moxie::RecordIO;

use v5.26;
use warnings;
use experimental 'signatures';

use AI::Moxie::NS;
use AI::Moxie::Native qw(/^MXRecordIO/ MoxieClose);
use AI::Moxie::Util   qw(arguments choose fail);

my $HEADER = 'L< f< Q< Q<';

sub MXRecordIO        ($, @given) { return __PACKAGE__->new(@given) }
sub MXIndexedRecordIO ($, @given) { return AI::Moxie::IndexedRecordIO->new(@given) }
sub IRHeader          ($, @given) { return AI::Moxie::IRHeader->new(@given) }

sub new ($class, @given) { return bless(arguments('uri flag', @given), $class)->open }

sub open ($self) {
    my $create = choose('flag', $self->{flag},
        {r => \&MXRecordIOReaderCreate, w => \&MXRecordIOWriterCreate});
    $self->{handle} = $create->($self->{uri});
    return $self;
}

sub close   ($self)         { return MoxieClose(delete $self->{handle}) }
sub reset   ($self)         { $self->close; return $self->open }
sub read    ($self)         { return MXRecordIOReaderReadRecord($self->_handle) }
sub write   ($self, $bytes) { return MXRecordIOWriterWriteRecord($self->_handle, $bytes) }
sub tell    ($self)         { return MXRecordIOWriterTell($self->_handle) }
sub _handle ($self)         { return $self->{handle} // fail("$self->{uri} is closed") }
sub DESTROY ($self)         { return $self->close }

sub pack ($, $header, $bytes) {
    my (undef, $label, @ids) = @{$header};
    return CORE::pack($HEADER, 0, $label, @ids) . $bytes if !ref $label;
    my @labels = AI::Moxie::NDArray->_from($label)->aspdl->list;
    return CORE::pack("$HEADER f<*", scalar @labels, 0, @ids, @labels) . $bytes;
}

sub unpack ($, $record) {
    my ($count, $label, @ids) = CORE::unpack $HEADER, $record;
    my $size = 24 + 4 * ($count // 0);
    fail("expected a header of $size bytes, found a record of " . length $record)
        if length $record < $size;
    $label = PDL->pdl([CORE::unpack "x24 f<$count", $record])->float if $count;
    return (AI::Moxie::IRHeader->new($count, $label, @ids), substr $record, $size);
}

package AI::Moxie::IRHeader {
    my @FIELDS = qw(flag label id id2);

    sub new ($class, @given) {
        return bless [@{AI::Moxie::Util::arguments('flag=0 label=0 id=0 id2=0', @given)}{@FIELDS}],
            $class;
    }

    for my $index (keys @FIELDS) {
        AI::Moxie::Util::install(__PACKAGE__,
            $FIELDS[$index] => sub ($self) { return $self->[$index] });
    }
}

package AI::Moxie::IndexedRecordIO {
    use parent -norequire, 'AI::Moxie::RecordIO';
    use AI::Moxie::Util qw(arguments fail write_file);

    sub new  ($class, @given) { return bless(arguments('idx_path uri flag', @given), $class)->open }
    sub keys ($self)          { return $self->{keys} }

    sub _add ($self, $key, $position) {
        push @{$self->{keys}}, $key;
        return $self->{idx}{$key} = $position;
    }

    sub open ($self) {
        @{$self}{qw(keys idx)} = ([], {});
        return $self->SUPER::open if $self->{flag} ne 'r';
        CORE::open my $index, '<', $self->{idx_path} or fail("cannot read $self->{idx_path}: $!");
        my @lines = <$index>;
        CORE::close $index;
        /^([^\t]+)\t([0-9]+)\r?$/
            ? $self->_add("$1", "$2")
            : fail("$self->{idx_path}: expected a key and an offset, found $_")
            for @lines;
        return $self->SUPER::open;
    }

    sub close ($self) {
        my $was_writing = $self->{handle} && $self->{flag} eq 'w';
        $self->SUPER::close;
        return $was_writing
            && write_file($self->{idx_path}, join q{},
            map { "$_\t$self->{idx}{$_}\n" } @{$self->keys});
    }

    sub seek ($self, $key) {
        return AI::Moxie::Native::MXRecordIOReaderSeek($self->_handle,
            $self->{idx}{$key} // fail("$self->{idx_path} has no key $key"));
    }

    sub read_idx ($self, $key) { $self->seek($key); return $self->read }

    sub write_idx ($self, $key, $bytes) {
        fail("expected a key without tabs or line ends, found $key") if $key !~ /\A[^\t\r\n]+\z/;
        my $position = $self->tell;
        $self->write($bytes);
        return $self->_add($key, $position);
    }
}

1;

__END__

=head1 NAME

AI::Moxie::RecordIO - files of records

=head1 METHODS OF mx->recordio

=over

=item MXRecordIO($path, $flag)

Opens a file to read (C<'r'>) or write (C<'w'>). It has the methods C<read>, which gives undef at the
end, C<write($bytes)>, C<tell>, C<reset>, C<close> and C<open>. A file that is written appears when it
is closed, or when the last reference goes.

=item MXIndexedRecordIO($index_path, $path, $flag)

Also has C<keys>, C<read_idx($key)>, C<write_idx($key, $bytes)> and C<seek($key)>.

=item pack([$flag, $label, $id, $id2], $bytes), unpack($record), IRHeader($flag, $label, $id, $id2)

A record of an image is a header and bytes. The label is a number, or else several, which C<unpack>
gives as a PDL.

=back

=cut
